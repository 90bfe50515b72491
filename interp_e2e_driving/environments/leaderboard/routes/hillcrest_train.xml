<routes>
  <route id="100" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="15" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="155" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-32.2" y="218.8" z="0" />
      <position x="-1.2" y="217.3" z="0" />
      <position x="22.7" y="216" z="0" />
      <position x="72.1" y="209.1" z="0" />
      <position x="108.5" y="176.5" z="0" />
      <position x="138.8" y="137.2" z="0" />
      <position x="182.2" y="112.9" z="0" />
      <position x="223.9" y="86.4" z="0" />
      <position x="238.5" y="39.7" z="0" />
      <position x="237.4" y="-5.3" z="0" />
      <position x="236" y="-35.3" z="0" />
      <position x="226.3" y="-84" z="0" />
      <position x="197.9" y="-124.9" z="0" />
      <position x="161.6" y="-159.1" z="0" />
      <position x="145.1" y="-170.4" z="0" />
      <position x="126.1" y="-183.3" z="0" />
      <position x="83.6" y="-209.6" z="0" />
      <position x="34.9" y="-219.1" z="0" />
      <position x="-8" y="-217.4" z="0" />
      <position x="-32" y="-215.6" z="0" />
      <position x="-80.6" y="-205.3" z="0" />
      <position x="-110.9" y="-166.7" z="0" />
      <position x="-149.5" y="-136.1" z="0" />
      <position x="-196.4" y="-119" z="0" />
      <position x="-204.1" y="-114.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="44.7" y="214.4" z="0" yaw="-5" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="117.9" y="160" z="0" yaw="-56.9" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="228.1" y="80.8" z="0" yaw="-55" />
      </scenario>
      <scenario name="HighwayCutIn_4" type="HighwayCutIn">
        <trigger_point x="232.7" y="-65.1" z="0" yaw="-101.9" />
      </scenario>
      <scenario name="HighwayCutIn_5" type="HighwayCutIn">
        <trigger_point x="124.4" y="-184.5" z="0" yaw="-145.3" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-35.9" y="-215.2" z="0" yaw="174.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-120.4" y="-155.1" z="0" yaw="134.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="101" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="38" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-133.4" y="172.1" z="0" />
      <position x="-138.8" y="167.6" z="0" />
      <position x="-139.2" y="154.2" z="0" />
      <position x="-107.9" y="115.2" z="0" />
      <position x="-87.3" y="89.5" z="0" />
      <position x="-74.1" y="88.8" z="0" />
      <position x="-29.3" y="108.1" z="0" />
      <position x="-6.4" y="107.4" z="0" />
      <position x="17.6" y="106.1" z="0" />
      <position x="66.3" y="96.5" z="0" />
      <position x="106" y="66.9" z="0" />
      <position x="117.9" y="19.4" z="0" />
      <position x="117.4" y="4.4" z="0" />
      <position x="103.1" y="-10.7" z="0" />
      <position x="53.3" y="-6.4" z="0" />
      <position x="30.4" y="-4.4" z="0" />
      <position x="17.7" y="-13" z="0" />
      <position x="8.4" y="-20.3" z="0" />
      <position x="-12.4" y="-18.2" z="0" />
      <position x="-20" y="-9.1" z="0" />
      <position x="-18.6" y="11.7" z="0" />
      <position x="-8.9" y="20.1" z="0" />
      <position x="12.1" y="18.4" z="0" />
      <position x="20.3" y="8.5" z="0" />
      <position x="30.8" y="-0.9" z="0" />
      <position x="80.7" y="-5.3" z="0" />
      <position x="103.6" y="-7.2" z="0" />
      <position x="127.4" y="-5.8" z="0" />
      <position x="156.3" y="-8.2" z="0" />
      <position x="175.6" y="-13.3" z="0" />
      <position x="220.5" y="-17.1" z="0" />
      <position x="236" y="-35" z="0" />
      <position x="226.4" y="-83.7" z="0" />
      <position x="198.1" y="-124.8" z="0" />
      <position x="161.8" y="-158.9" z="0" />
      <position x="145.3" y="-170.3" z="0" />
      <position x="126.3" y="-183.2" z="0" />
      <position x="83.8" y="-209.5" z="0" />
      <position x="65" y="-216" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-96.7" y="101.2" z="0" yaw="-51.3" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="20.6" y="105.9" z="0" yaw="-3.1" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="117.9" y="19.4" z="0" yaw="-91.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-19.6" y="10" z="0" yaw="59.5" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_5" type="SignalizedJunctionLeftTurn">
        <trigger_point x="205.5" y="-15.8" z="0" yaw="-4.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="119.7" y="-187.7" z="0" yaw="-145.3" />
      </scenario>
    </scenarios>
  </route>
  <route id="102" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="179" sun_altitude_angle="0" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-113" y="-50.3" z="0" />
      <position x="-122.3" y="-9.7" z="0" />
      <position x="-107.6" y="6.2" z="0" />
      <position x="-57.7" y="4.2" z="0" />
      <position x="-29.7" y="3.1" z="0" />
      <position x="-18.4" y="12.1" z="0" />
      <position x="-9.4" y="19.9" z="0" />
      <position x="-0.3" y="30.9" z="0" />
      <position x="2.1" y="80.9" z="0" />
      <position x="2.7" y="93.9" z="0" />
      <position x="3.8" y="116.8" z="0" />
      <position x="6.1" y="166.8" z="0" />
      <position x="7.6" y="200.7" z="0" />
      <position x="22" y="216" z="0" />
      <position x="71.4" y="209.3" z="0" />
      <position x="108.1" y="177.1" z="0" />
      <position x="138.2" y="137.7" z="0" />
      <position x="181.5" y="113.2" z="0" />
      <position x="223.4" y="87" z="0" />
      <position x="238.4" y="40.4" z="0" />
      <position x="237.4" y="-5.6" z="0" />
      <position x="219.3" y="-20.4" z="0" />
      <position x="169.4" y="-16.3" z="0" />
      <position x="125.6" y="-12.6" z="0" />
      <position x="113.9" y="5.3" z="0" />
      <position x="109.3" y="54.6" z="0" />
      <position x="73.9" y="88.7" z="0" />
      <position x="50" y="98.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-103.6" y="6.1" z="0" yaw="-2.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="4.4" y="130.8" z="0" yaw="87.4" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="49.9" y="213.8" z="0" yaw="-7.6" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="145.3" y="132.2" z="0" yaw="-35.9" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="238.3" y="44.4" z="0" yaw="-85.3" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_6" type="SignalizedJunctionLeftTurn">
        <trigger_point x="140.5" y="-13.9" z="0" yaw="175.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="99.4" y="69.5" z="0" yaw="131.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="103" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="97" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="275" sun_altitude_angle="15" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-225.4" y="-31.3" z="0" />
      <position x="-220.6" y="-80.9" z="0" />
      <position x="-187.1" y="-115.7" z="0" />
      <position x="-140.2" y="-132.7" z="0" />
      <position x="-103.4" y="-165.5" z="0" />
      <position x="-71.2" y="-201.8" z="0" />
      <position x="-29.9" y="-208.7" z="0" />
      <position x="-7" y="-210.5" z="0" />
      <position x="43" y="-211.8" z="0" />
      <position x="90.5" y="-198.2" z="0" />
      <position x="123.1" y="-176.8" z="0" />
      <position x="125.3" y="-162.9" z="0" />
      <position x="98.5" y="-120.6" z="0" />
      <position x="83" y="-96.1" z="0" />
      <position x="85.1" y="-76.4" z="0" />
      <position x="111.2" y="-35.5" z="0" />
      <position x="112.3" y="-24.6" z="0" />
      <position x="113.9" y="5.4" z="0" />
      <position x="109.3" y="54.7" z="0" />
      <position x="73.8" y="88.7" z="0" />
      <position x="26.1" y="102" z="0" />
      <position x="16.2" y="102.6" z="0" />
      <position x="6.2" y="92.9" z="0" />
      <position x="3.8" y="43" z="0" />
      <position x="3.2" y="30" z="0" />
      <position x="11.8" y="18.6" z="0" />
      <position x="20.1" y="8.9" z="0" />
      <position x="31.5" y="-1" z="0" />
      <position x="81.3" y="-5.3" z="0" />
      <position x="85.3" y="-5.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-218.9" y="-85.6" z="0" yaw="-68.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-112.2" y="-153.4" z="0" yaw="-48.8" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="-6" y="-210.5" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="110.8" y="-185.4" z="0" yaw="33.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="91.8" y="-70.4" z="0" yaw="42.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="91.3" y="77.1" z="0" yaw="141" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="3.9" y="45" z="0" yaw="-92.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="104" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="93" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="270" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="233.6" y="-60.6" z="0" />
      <position x="213.3" y="-105.8" z="0" />
      <position x="180.5" y="-143.4" z="0" />
      <position x="145.6" y="-170.1" z="0" />
      <position x="126.5" y="-183" z="0" />
      <position x="84.1" y="-209.4" z="0" />
      <position x="35.5" y="-219" z="0" />
      <position x="-8.5" y="-217.4" z="0" />
      <position x="-31.4" y="-215.6" z="0" />
      <position x="-80.1" y="-205.5" z="0" />
      <position x="-110.6" y="-167.2" z="0" />
      <position x="-149" y="-136.3" z="0" />
      <position x="-195.9" y="-119.3" z="0" />
      <position x="-227.4" y="-82.4" z="0" />
      <position x="-232.3" y="-32.8" z="0" />
      <position x="-232" y="-4.8" z="0" />
      <position x="-213.7" y="11" z="0" />
      <position x="-192.7" y="10.1" z="0" />
      <position x="-173" y="12.7" z="0" />
      <position x="-131" y="10.8" z="0" />
      <position x="-107.5" y="6.2" z="0" />
      <position x="-57.6" y="4.2" z="0" />
      <position x="-30.6" y="3" z="0" />
      <position x="-18.3" y="12.1" z="0" />
      <position x="-9.4" y="19.9" z="0" />
      <position x="11.6" y="18.7" z="0" />
      <position x="20.5" y="8.1" z="0" />
      <position x="31.3" y="-1" z="0" />
      <position x="81.1" y="-5.3" z="0" />
      <position x="93.1" y="-6.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="213.9" y="-105" z="0" yaw="-125.4" />
      </scenario>
      <scenario name="HighwayCutIn_2" type="HighwayCutIn">
        <trigger_point x="124.1" y="-184.7" z="0" yaw="-145.3" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-38.4" y="-214.9" z="0" yaw="174.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-112.8" y="-163.8" z="0" yaw="126.7" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-218.8" y="-100.3" z="0" yaw="126.3" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_6" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-146" y="11.4" z="0" yaw="-2.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="-20" y="9.7" z="0" yaw="53.3" />
      </scenario>
    </scenarios>
  </route>
  <route id="105" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="29" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="297" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="125.9" y="149.5" z="0" />
      <position x="165.9" y="120" z="0" />
      <position x="210.9" y="98.6" z="0" />
      <position x="236.7" y="57.4" z="0" />
      <position x="238" y="7.5" z="0" />
      <position x="237.4" y="-5.5" z="0" />
      <position x="219.3" y="-20.5" z="0" />
      <position x="169.5" y="-16.3" z="0" />
      <position x="125.7" y="-12.6" z="0" />
      <position x="113.9" y="5.2" z="0" />
      <position x="109.4" y="54.5" z="0" />
      <position x="74" y="88.6" z="0" />
      <position x="26.3" y="102" z="0" />
      <position x="16.4" y="102.6" z="0" />
      <position x="-7.6" y="104" z="0" />
      <position x="-56.3" y="97.5" z="0" />
      <position x="-72.4" y="85.7" z="0" />
      <position x="-90.6" y="88" z="0" />
      <position x="-121.9" y="127" z="0" />
      <position x="-142.4" y="152.8" z="0" />
      <position x="-142.2" y="173.9" z="0" />
      <position x="-102.7" y="204.5" z="0" />
      <position x="-55.3" y="218.6" z="0" />
      <position x="-5.3" y="217.6" z="0" />
      <position x="-0.4" y="217.3" z="0" />
      <position x="22.6" y="216" z="0" />
      <position x="72" y="209.1" z="0" />
      <position x="108.5" y="176.6" z="0" />
      <position x="138.7" y="137.3" z="0" />
      <position x="155.9" y="125.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="165" y="120.5" z="0" yaw="-26.1" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="212.4" y="-19.9" z="0" yaw="175.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="113.9" y="6.2" z="0" yaw="87.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-21.6" y="104.6" z="0" yaw="179.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-133.1" y="141.1" z="0" yaw="128.7" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_6" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-15.3" y="218.1" z="0" yaw="-3" />
      </scenario>
      <scenario name="ParkedObstacle_7" type="ParkedObstacle">
        <trigger_point x="90.9" y="198.2" z="0" yaw="-39.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="106" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="20" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="108" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-122.5" y="-20.8" z="0" />
      <position x="-122.3" y="-9.8" z="0" />
      <position x="-107.7" y="6.2" z="0" />
      <position x="-57.8" y="4.2" z="0" />
      <position x="-29.8" y="3.1" z="0" />
      <position x="-18.4" y="12" z="0" />
      <position x="-9.5" y="19.8" z="0" />
      <position x="-0.3" y="30.8" z="0" />
      <position x="2.1" y="80.8" z="0" />
      <position x="2.7" y="93.7" z="0" />
      <position x="3.8" y="116.7" z="0" />
      <position x="6.1" y="166.7" z="0" />
      <position x="7.6" y="200.6" z="0" />
      <position x="21.9" y="216" z="0" />
      <position x="71.3" y="209.4" z="0" />
      <position x="108.1" y="177.2" z="0" />
      <position x="138.1" y="137.8" z="0" />
      <position x="181.4" y="113.2" z="0" />
      <position x="223.3" y="87.1" z="0" />
      <position x="238.4" y="40.5" z="0" />
      <position x="237.4" y="-5.5" z="0" />
      <position x="236" y="-35.4" z="0" />
      <position x="226.2" y="-84.1" z="0" />
      <position x="197.8" y="-125.1" z="0" />
      <position x="161.5" y="-159.2" z="0" />
      <position x="145" y="-170.5" z="0" />
      <position x="126.8" y="-182.8" z="0" />
      <position x="84.4" y="-209.2" z="0" />
      <position x="54.7" y="-217.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-88.7" y="5.4" z="0" yaw="-2.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="0.1" y="38.8" z="0" yaw="87.3" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="6.9" y="185.7" z="0" yaw="87.4" />
      </scenario>
      <scenario name="HighwayCutIn_4" type="HighwayCutIn">
        <trigger_point x="97.5" y="191.8" z="0" yaw="-47.1" />
      </scenario>
      <scenario name="ParkedObstacle_5" type="ParkedObstacle">
        <trigger_point x="182.3" y="112.8" z="0" yaw="-20.8" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_6" type="OppositeVehicleRunningRedLight">
        <trigger_point x="238.1" y="9.5" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="201.1" y="-121.3" z="0" yaw="-130.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="107" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="285" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-97.1" y="-190.9" z="0" />
      <position x="-125.6" y="-150.4" z="0" />
      <position x="-170.2" y="-128.5" z="0" />
      <position x="-214" y="-106" z="0" />
      <position x="-231.5" y="-60.2" z="0" />
      <position x="-232.1" y="-10.2" z="0" />
      <position x="-232" y="-5.2" z="0" />
      <position x="-231.4" y="25.8" z="0" />
      <position x="-227.7" y="75.5" z="0" />
      <position x="-204.6" y="119.1" z="0" />
      <position x="-167.6" y="152.7" z="0" />
      <position x="-159.9" y="159.1" z="0" />
      <position x="-142.3" y="173.8" z="0" />
      <position x="-102.8" y="204.4" z="0" />
      <position x="-55.4" y="218.6" z="0" />
      <position x="-5.5" y="217.6" z="0" />
      <position x="-0.5" y="217.3" z="0" />
      <position x="11" y="199.4" z="0" />
      <position x="8.8" y="149.5" z="0" />
      <position x="7.2" y="115.5" z="0" />
      <position x="-7.1" y="103.9" z="0" />
      <position x="-55.9" y="97.8" z="0" />
      <position x="-72" y="86" z="0" />
      <position x="-89.5" y="71" z="0" />
      <position x="-116.6" y="30.6" z="0" />
      <position x="-117.6" y="19.7" z="0" />
      <position x="-132.5" y="3.8" z="0" />
      <position x="-170.5" y="5.5" z="0" />
      <position x="-190.2" y="2.9" z="0" />
      <position x="-215.2" y="4.1" z="0" />
      <position x="-225" y="-5.7" z="0" />
      <position x="-224.8" y="-55.7" z="0" />
      <position x="-208.4" y="-101.7" z="0" />
      <position x="-163.9" y="-123.1" z="0" />
      <position x="-157.3" y="-125.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="-128" y="-148.6" z="0" yaw="142.1" />
      </scenario>
      <scenario name="HighwayCutIn_2" type="HighwayCutIn">
        <trigger_point x="-229.9" y="-72.1" z="0" yaw="101.6" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="-227" y="78.5" z="0" yaw="75.4" />
      </scenario>
      <scenario name="HighwayCutIn_4" type="HighwayCutIn">
        <trigger_point x="-134.6" y="180.3" z="0" yaw="40.2" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_5" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-15.4" y="218.1" z="0" yaw="-3" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="7.9" y="130.5" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_7" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-115.9" y="34.6" z="0" yaw="-102.1" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_8" type="SignalizedJunctionRightTurn">
        <trigger_point x="-200.2" y="3.4" z="0" yaw="177.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="108" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="40" precipitation="30" precipitation_deposits="50" wetness="30" wind_intensity="10" sun_azimuth_angle="350" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-177.7" y="144.1" z="0" />
      <position x="-160.1" y="158.9" z="0" />
      <position x="-138.9" y="153.9" z="0" />
      <position x="-107.6" y="114.8" z="0" />
      <position x="-87.7" y="89.8" z="0" />
      <position x="-89.9" y="70.6" z="0" />
      <position x="-116.7" y="30.1" z="0" />
      <position x="-117.6" y="19.1" z="0" />
      <position x="-118.8" y="-10.9" z="0" />
      <position x="-101.4" y="-53.7" z="0" />
      <position x="-63.7" y="-82.9" z="0" />
      <position x="-24.7" y="-106.8" z="0" />
      <position x="-20.7" y="-107.2" z="0" />
      <position x="-7.2" y="-123.2" z="0" />
      <position x="1.1" y="-169.6" z="0" />
      <position x="-15.6" y="-199.8" z="0" />
      <position x="-6.3" y="-210.5" z="0" />
      <position x="43.7" y="-211.8" z="0" />
      <position x="91.1" y="-197.9" z="0" />
      <position x="122.9" y="-177" z="0" />
      <position x="125.4" y="-163.1" z="0" />
      <position x="98.7" y="-120.9" z="0" />
      <position x="82.6" y="-95.6" z="0" />
      <position x="69" y="-94.8" z="0" />
      <position x="24.4" y="-114.3" z="0" />
      <position x="1.5" y="-112.9" z="0" />
      <position x="-7.3" y="-123.1" z="0" />
      <position x="1.1" y="-169.6" z="0" />
      <position x="-15.8" y="-200.7" z="0" />
      <position x="-31.4" y="-215.6" z="0" />
      <position x="-80" y="-205.5" z="0" />
      <position x="-110.6" y="-167.2" z="0" />
      <position x="-149" y="-136.3" z="0" />
      <position x="-160.1" y="-131.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-125.8" y="137.5" z="0" yaw="-51.3" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-116" y="34" z="0" yaw="-101.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-71" y="-69.9" z="0" yaw="-48.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-10.8" y="-185.7" z="0" yaw="-118" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="110.5" y="-185.5" z="0" yaw="33.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="16.4" y="-114.1" z="0" yaw="177.2" />
      </scenario>
      <scenario name="ParkedObstacle_7" type="ParkedObstacle">
        <trigger_point x="-45.3" y="-214.2" z="0" yaw="173" />
      </scenario>
    </scenarios>
  </route>
  <route id="109" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="92" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="163.1" y="-8.7" z="0" />
      <position x="212.9" y="-12.9" z="0" />
      <position x="220.9" y="-13.5" z="0" />
      <position x="230.5" y="-3.6" z="0" />
      <position x="231" y="46.4" z="0" />
      <position x="210.3" y="90.2" z="0" />
      <position x="165.7" y="112.3" z="0" />
      <position x="124.7" y="140.5" z="0" />
      <position x="96.7" y="181.7" z="0" />
      <position x="54.8" y="206.1" z="0" />
      <position x="21" y="209.1" z="0" />
      <position x="-2" y="210.4" z="0" />
      <position x="-52" y="211.8" z="0" />
      <position x="-99.5" y="198.3" z="0" />
      <position x="-138.1" y="168.2" z="0" />
      <position x="-155.7" y="153.4" z="0" />
      <position x="-193.4" y="120.6" z="0" />
      <position x="-219.7" y="78.9" z="0" />
      <position x="-224.3" y="29.2" z="0" />
      <position x="-224.4" y="24.2" z="0" />
      <position x="-214.2" y="14.5" z="0" />
      <position x="-164.2" y="12.3" z="0" />
      <position x="-130.3" y="10.7" z="0" />
      <position x="-107.8" y="6.2" z="0" />
      <position x="-57.9" y="4.2" z="0" />
      <position x="-29.9" y="3.1" z="0" />
      <position x="-18.5" y="11.9" z="0" />
      <position x="-9.6" y="19.8" z="0" />
      <position x="12.2" y="18.3" z="0" />
      <position x="16" y="15" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="205.9" y="-12.3" z="0" yaw="-4.8" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="197" y="99" z="0" yaw="153" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="111.6" y="156.8" z="0" yaw="123" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="-14" y="211" z="0" yaw="177" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-165.7" y="145.1" z="0" yaw="-140.2" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-224.1" y="39.2" z="0" yaw="-92.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-94.8" y="5.7" z="0" yaw="-2.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="110" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="58" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="249" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="140" y="127.4" z="0" />
      <position x="107" y="164.4" z="0" />
      <position x="74.1" y="200.7" z="0" />
      <position x="25.1" y="208.8" z="0" />
      <position x="21.1" y="209" z="0" />
      <position x="-1.9" y="210.4" z="0" />
      <position x="-51.8" y="211.8" z="0" />
      <position x="-99.3" y="198.3" z="0" />
      <position x="-138.8" y="167.6" z="0" />
      <position x="-156.4" y="152.9" z="0" />
      <position x="-194" y="120" z="0" />
      <position x="-219.9" y="78" z="0" />
      <position x="-224.3" y="28.3" z="0" />
      <position x="-224.4" y="24.3" z="0" />
      <position x="-225" y="-5.6" z="0" />
      <position x="-224.8" y="-55.6" z="0" />
      <position x="-208.4" y="-101.7" z="0" />
      <position x="-164" y="-123" z="0" />
      <position x="-119.9" y="-146" z="0" />
      <position x="-91.5" y="-186.6" z="0" />
      <position x="-47.5" y="-206.8" z="0" />
      <position x="-29.6" y="-208.7" z="0" />
      <position x="-19" y="-199" z="0" />
      <position x="1" y="-154.7" z="0" />
      <position x="-10.9" y="-122.3" z="0" />
      <position x="-22.1" y="-110.5" z="0" />
      <position x="-65" y="-90.6" z="0" />
      <position x="-79.1" y="-67.2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="88.2" y="191.3" z="0" yaw="136.7" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="-72.7" y="209.3" z="0" yaw="-167.4" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-161.7" y="148.4" z="0" yaw="-140.2" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_4" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-224.1" y="39.3" z="0" yaw="-92.5" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-213" y="-96.4" z="0" yaw="-53.8" />
      </scenario>
      <scenario name="ParkedObstacle_6" type="ParkedObstacle">
        <trigger_point x="-110.1" y="-155.9" z="0" yaw="-49.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-11.8" y="-180.4" z="0" yaw="57.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="111" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="65" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="342" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="171.4" y="117.4" z="0" />
      <position x="215.6" y="94.8" z="0" />
      <position x="237.6" y="51.4" z="0" />
      <position x="237.7" y="1.4" z="0" />
      <position x="237.4" y="-5.5" z="0" />
      <position x="219.3" y="-20.4" z="0" />
      <position x="193.4" y="-18.3" z="0" />
      <position x="173.5" y="-20.1" z="0" />
      <position x="125.7" y="-16.1" z="0" />
      <position x="102.4" y="-10.7" z="0" />
      <position x="52.6" y="-6.3" z="0" />
      <position x="29.7" y="-4.4" z="0" />
      <position x="17.9" y="-12.8" z="0" />
      <position x="8.7" y="-20.2" z="0" />
      <position x="-1" y="-30.8" z="0" />
      <position x="-5.6" y="-80.6" z="0" />
      <position x="-7.3" y="-99.5" z="0" />
      <position x="-7.3" y="-122.5" z="0" />
      <position x="1.4" y="-169.1" z="0" />
      <position x="-15.7" y="-200.1" z="0" />
      <position x="-31.8" y="-215.6" z="0" />
      <position x="-80.4" y="-205.4" z="0" />
      <position x="-110.8" y="-166.8" z="0" />
      <position x="-149.3" y="-136.1" z="0" />
      <position x="-196.2" y="-119.1" z="0" />
      <position x="-227.5" y="-82" z="0" />
      <position x="-232.4" y="-32.5" z="0" />
      <position x="-232" y="-4.5" z="0" />
      <position x="-231.4" y="25.5" z="0" />
      <position x="-227.7" y="75.3" z="0" />
      <position x="-217.5" y="102.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="234.1" y="68" z="0" yaw="-71.5" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="140.6" y="-17.4" z="0" yaw="175.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="44.6" y="-5.6" z="0" yaw="175" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-7.3" y="-122.5" z="0" yaw="-85.1" />
      </scenario>
      <scenario name="ParkedObstacle_5" type="ParkedObstacle">
        <trigger_point x="-85.5" y="-202.2" z="0" yaw="143" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-165.2" y="-130" z="0" yaw="161.2" />
      </scenario>
      <scenario name="HardBreakRoute_7" type="HardBreakRoute">
        <trigger_point x="-231.8" y="-55.5" z="0" yaw="93.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="112" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="1" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="284" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-42.1" y="-104.2" z="0" />
      <position x="-20.4" y="-107.2" z="0" />
      <position x="3.5" y="-109.5" z="0" />
      <position x="52" y="-103.2" z="0" />
      <position x="68" y="-91.1" z="0" />
      <position x="86.2" y="-94.7" z="0" />
      <position x="113" y="-137" z="0" />
      <position x="128.5" y="-161.5" z="0" />
      <position x="126.1" y="-183.3" z="0" />
      <position x="83.7" y="-209.6" z="0" />
      <position x="35" y="-219.1" z="0" />
      <position x="-8" y="-217.4" z="0" />
      <position x="-31.9" y="-215.6" z="0" />
      <position x="-80.5" y="-205.3" z="0" />
      <position x="-110.9" y="-166.7" z="0" />
      <position x="-149.4" y="-136.1" z="0" />
      <position x="-196.4" y="-119.1" z="0" />
      <position x="-227.6" y="-81.9" z="0" />
      <position x="-232.4" y="-32.3" z="0" />
      <position x="-232" y="-4.3" z="0" />
      <position x="-231.4" y="25.6" z="0" />
      <position x="-227.7" y="75.4" z="0" />
      <position x="-204.7" y="119" z="0" />
      <position x="-167.6" y="152.6" z="0" />
      <position x="-159.9" y="159" z="0" />
      <position x="-138.8" y="153.8" z="0" />
      <position x="-109.4" y="117.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="56.2" y="-100.4" z="0" yaw="36.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="120.5" y="-148.8" z="0" yaw="-57.6" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-32.9" y="-215.5" z="0" yaw="174.3" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="-159.6" y="-131.9" z="0" yaw="159.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-229.7" y="-73.2" z="0" yaw="101.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-231.3" y="31.6" z="0" yaw="88.7" />
      </scenario>
      <scenario name="HighwayCutIn_7" type="HighwayCutIn">
        <trigger_point x="-204" y="119.8" z="0" yaw="48.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="113" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="127" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="87.1" y="-208" z="0" />
      <position x="38.7" y="-219" z="0" />
      <position x="-8.2" y="-217.4" z="0" />
      <position x="-19" y="-199.2" z="0" />
      <position x="1" y="-154.9" z="0" />
      <position x="-10.8" y="-122.5" z="0" />
      <position x="3.2" y="-109.5" z="0" />
      <position x="51.7" y="-103.4" z="0" />
      <position x="67.7" y="-91.3" z="0" />
      <position x="85.2" y="-76.4" z="0" />
      <position x="111.2" y="-35.4" z="0" />
      <position x="112.3" y="-24.5" z="0" />
      <position x="102.9" y="-10.7" z="0" />
      <position x="53.1" y="-6.4" z="0" />
      <position x="30.2" y="-4.4" z="0" />
      <position x="18.2" y="-12.4" z="0" />
      <position x="8.2" y="-20.4" z="0" />
      <position x="-12.6" y="-18.1" z="0" />
      <position x="-19.7" y="-9.8" z="0" />
      <position x="-31.6" y="-0.4" z="0" />
      <position x="-81.5" y="1.6" z="0" />
      <position x="-109.5" y="2.7" z="0" />
      <position x="-118.8" y="-10.3" z="0" />
      <position x="-101.9" y="-53.5" z="0" />
      <position x="-63.9" y="-82.4" z="0" />
      <position x="-25.2" y="-106.7" z="0" />
      <position x="-21.2" y="-107.1" z="0" />
      <position x="3.6" y="-109.6" z="0" />
      <position x="52.1" y="-103.1" z="0" />
      <position x="68" y="-91.1" z="0" />
      <position x="86.3" y="-94.8" z="0" />
      <position x="113.1" y="-137.1" z="0" />
      <position x="128.6" y="-161.6" z="0" />
      <position x="142.3" y="-163.8" z="0" />
      <position x="181.3" y="-132.8" z="0" />
      <position x="201.1" y="-110.2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="6.8" y="-218.2" z="0" yaw="176.8" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="4.2" y="-109.6" z="0" yaw="-5.6" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="85.9" y="-75.7" z="0" yaw="41.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="45.1" y="-5.7" z="0" yaw="175" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_5" type="SignalizedJunctionRightTurn">
        <trigger_point x="-94.5" y="2.2" z="0" yaw="177.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-75.7" y="-65.4" z="0" yaw="-37.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="92.2" y="-104.1" z="0" yaw="-57.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="114" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="321" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="36.5" y="104.6" z="0" />
      <position x="82.9" y="87.3" z="0" />
      <position x="114.7" y="50.1" z="0" />
      <position x="117.4" y="4.5" z="0" />
      <position x="115.7" y="-25.5" z="0" />
      <position x="97" y="-70.2" z="0" />
      <position x="86.7" y="-79.7" z="0" />
      <position x="86.5" y="-95.1" z="0" />
      <position x="113.2" y="-137.3" z="0" />
      <position x="128.8" y="-161.8" z="0" />
      <position x="142.5" y="-163.7" z="0" />
      <position x="181.5" y="-132.6" z="0" />
      <position x="212.9" y="-93.8" z="0" />
      <position x="228.2" y="-46.8" z="0" />
      <position x="229" y="-33.8" z="0" />
      <position x="230.5" y="-3.8" z="0" />
      <position x="231.1" y="46.1" z="0" />
      <position x="210.5" y="90" z="0" />
      <position x="166" y="112.2" z="0" />
      <position x="125" y="140.3" z="0" />
      <position x="96.9" y="181.5" z="0" />
      <position x="55.1" y="206.1" z="0" />
      <position x="21.2" y="209" z="0" />
      <position x="-1.7" y="210.4" z="0" />
      <position x="-51.7" y="211.8" z="0" />
      <position x="-95.8" y="200.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="99.5" y="74.5" z="0" yaw="-45.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="97.7" y="-69.5" z="0" yaw="-135.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="142.5" y="-163.7" z="0" yaw="33.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="230.7" y="0.2" z="0" yaw="87.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="192.8" y="101.2" z="0" yaw="154.1" />
      </scenario>
      <scenario name="HighwayCutIn_6" type="HighwayCutIn">
        <trigger_point x="87.6" y="191.9" z="0" yaw="137.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="115" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="6" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="60" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-9.4" y="-84.4" z="0" />
      <position x="-4.9" y="-34.6" z="0" />
      <position x="-4.5" y="-29.6" z="0" />
      <position x="-12.9" y="-17.8" z="0" />
      <position x="-19.9" y="-9.5" z="0" />
      <position x="-31" y="-0.5" z="0" />
      <position x="-80.9" y="1.6" z="0" />
      <position x="-108.9" y="2.8" z="0" />
      <position x="-132.7" y="0.3" z="0" />
      <position x="-182.6" y="2.6" z="0" />
      <position x="-215.6" y="4.1" z="0" />
      <position x="-225" y="-6.1" z="0" />
      <position x="-224.8" y="-56.1" z="0" />
      <position x="-208.1" y="-102" z="0" />
      <position x="-163.5" y="-123.2" z="0" />
      <position x="-119.6" y="-146.3" z="0" />
      <position x="-91.2" y="-187" z="0" />
      <position x="-47" y="-206.9" z="0" />
      <position x="-30.1" y="-208.7" z="0" />
      <position x="-18.9" y="-198.5" z="0" />
      <position x="0.8" y="-154.2" z="0" />
      <position x="-10.9" y="-121.8" z="0" />
      <position x="-22.6" y="-110.5" z="0" />
      <position x="-65.1" y="-90.2" z="0" />
      <position x="-99.6" y="-58.2" z="0" />
      <position x="-122.5" y="-18.4" z="0" />
      <position x="-122.3" y="-9.4" z="0" />
      <position x="-121" y="20.5" z="0" />
      <position x="-101.5" y="64.8" z="0" />
      <position x="-91.1" y="74.2" z="0" />
      <position x="-73.6" y="89.2" z="0" />
      <position x="-43.6" y="106.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-34" y="-0.3" z="0" yaw="177.6" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_2" type="SignalizedJunctionRightTurn">
        <trigger_point x="-200.6" y="3.4" z="0" yaw="177.4" />
      </scenario>
      <scenario name="HighwayCutIn_3" type="HighwayCutIn">
        <trigger_point x="-187.3" y="-115.6" z="0" yaw="-22.9" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-95.8" y="-180.4" z="0" yaw="-59.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-8.3" y="-136.6" z="0" yaw="107.5" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="-103.3" y="-56.7" z="0" yaw="156.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="116" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="64" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="338" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-106.2" y="-161" z="0" />
      <position x="-76" y="-199.7" z="0" />
      <position x="-30.2" y="-208.7" z="0" />
      <position x="-18.9" y="-198.6" z="0" />
      <position x="0.9" y="-154.3" z="0" />
      <position x="-10.9" y="-121.9" z="0" />
      <position x="-22.6" y="-110.5" z="0" />
      <position x="-65.1" y="-90.2" z="0" />
      <position x="-99.5" y="-58.2" z="0" />
      <position x="-122.5" y="-18.5" z="0" />
      <position x="-122.3" y="-9.5" z="0" />
      <position x="-132.3" y="0.3" z="0" />
      <position x="-181.2" y="2.5" z="0" />
      <position x="-200.7" y="6.9" z="0" />
      <position x="-215.7" y="7.6" z="0" />
      <position x="-231.4" y="25.4" z="0" />
      <position x="-227.7" y="75.2" z="0" />
      <position x="-204.8" y="118.8" z="0" />
      <position x="-167.9" y="152.4" z="0" />
      <position x="-159.4" y="159.4" z="0" />
      <position x="-139" y="154" z="0" />
      <position x="-107.7" y="115" z="0" />
      <position x="-87.7" y="90" z="0" />
      <position x="-73.9" y="89" z="0" />
      <position x="-29" y="108.1" z="0" />
      <position x="-6" y="107.4" z="0" />
      <position x="16.9" y="106.1" z="0" />
      <position x="65.7" y="96.8" z="0" />
      <position x="105.6" y="67.4" z="0" />
      <position x="117.1" y="39.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-45.1" y="-207.1" z="0" yaw="-7" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-8.3" y="-136.6" z="0" yaw="107.6" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-99.5" y="-58.2" z="0" yaw="160.3" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-231.2" y="33.4" z="0" yaw="88.7" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-131.5" y="144.6" z="0" yaw="-51.3" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="23.9" y="105.7" z="0" yaw="-4.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="117" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="18" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="265" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-108.9" y="-170.1" z="0" />
      <position x="-145.9" y="-137.7" z="0" />
      <position x="-192.9" y="-120.9" z="0" />
      <position x="-226.4" y="-85.6" z="0" />
      <position x="-232.3" y="-36.2" z="0" />
      <position x="-232" y="-5.2" z="0" />
      <position x="-214.1" y="11" z="0" />
      <position x="-194.1" y="10.1" z="0" />
      <position x="-174.4" y="12.7" z="0" />
      <position x="-130.4" y="10.7" z="0" />
      <position x="-107.9" y="6.3" z="0" />
      <position x="-58" y="4.2" z="0" />
      <position x="-30" y="3" z="0" />
      <position x="-18.5" y="11.8" z="0" />
      <position x="-8.8" y="20.2" z="0" />
      <position x="-0.2" y="31.6" z="0" />
      <position x="2.1" y="81.5" z="0" />
      <position x="2.7" y="94.5" z="0" />
      <position x="3.8" y="117.5" z="0" />
      <position x="6.1" y="167.4" z="0" />
      <position x="7.6" y="200.4" z="0" />
      <position x="-2.2" y="210.4" z="0" />
      <position x="-52.2" y="211.8" z="0" />
      <position x="-99.6" y="198.2" z="0" />
      <position x="-138.2" y="168.1" z="0" />
      <position x="-155.9" y="153.3" z="0" />
      <position x="-193.6" y="120.5" z="0" />
      <position x="-219.7" y="78.7" z="0" />
      <position x="-224.3" y="29" z="0" />
      <position x="-224.4" y="24" z="0" />
      <position x="-214" y="14.5" z="0" />
      <position x="-174" y="12.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-154.1" y="-134.1" z="0" yaw="157.9" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_2" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-232.3" y="-20.2" z="0" yaw="89" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_3" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-145.4" y="11.4" z="0" yaw="-2.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-19.7" y="10.2" z="0" yaw="54.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="4.1" y="124.5" z="0" yaw="87.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-21.2" y="211.4" z="0" yaw="177.9" />
      </scenario>
      <scenario name="HardBreakRoute_7" type="HardBreakRoute">
        <trigger_point x="-163.5" y="146.9" z="0" yaw="-140.2" />
      </scenario>
      <scenario name="HighwayCutIn_8" type="HighwayCutIn">
        <trigger_point x="-220.7" y="74.8" z="0" yaw="-101.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="118" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="5" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="187" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-198.2" y="-118.1" z="0" />
      <position x="-228.2" y="-79.9" z="0" />
      <position x="-232.4" y="-30.2" z="0" />
      <position x="-232" y="-5.2" z="0" />
      <position x="-231.4" y="25.7" z="0" />
      <position x="-227.7" y="75.5" z="0" />
      <position x="-204.6" y="119.1" z="0" />
      <position x="-167.6" y="152.6" z="0" />
      <position x="-159.9" y="159.1" z="0" />
      <position x="-142.3" y="173.8" z="0" />
      <position x="-102.8" y="204.4" z="0" />
      <position x="-55.4" y="218.6" z="0" />
      <position x="-5.5" y="217.6" z="0" />
      <position x="-0.5" y="217.3" z="0" />
      <position x="22.5" y="216" z="0" />
      <position x="71.9" y="209.1" z="0" />
      <position x="108.4" y="176.7" z="0" />
      <position x="138.6" y="137.4" z="0" />
      <position x="182" y="113" z="0" />
      <position x="223.7" y="86.6" z="0" />
      <position x="238.4" y="39.9" z="0" />
      <position x="237.4" y="-5.1" z="0" />
      <position x="218.8" y="-20.4" z="0" />
      <position x="168.9" y="-16.3" z="0" />
      <position x="126.1" y="-12.7" z="0" />
      <position x="113.9" y="5.8" z="0" />
      <position x="109.1" y="55.1" z="0" />
      <position x="91.7" y="76.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-231.8" y="-55.2" z="0" yaw="93.1" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="-224.8" y="86.2" z="0" yaw="71.5" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-142.3" y="173.8" z="0" yaw="40.2" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-64.4" y="217.8" z="0" yaw="7.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="50.4" y="213.8" z="0" yaw="-7.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="163.7" y="121.1" z="0" yaw="-26.5" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_7" type="SignalizedJunctionLeftTurn">
        <trigger_point x="238.1" y="9.9" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_8" type="SignalizedJunctionLeftTurn">
        <trigger_point x="141" y="-13.9" z="0" yaw="175.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="119" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="85" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="208.2" y="-23" z="0" />
      <position x="178.3" y="-20.5" z="0" />
      <position x="159.1" y="-15.4" z="0" />
      <position x="126.2" y="-12.7" z="0" />
      <position x="113.9" y="5.7" z="0" />
      <position x="109.2" y="55" z="0" />
      <position x="73.5" y="88.9" z="0" />
      <position x="25.8" y="102" z="0" />
      <position x="15.9" y="102.7" z="0" />
      <position x="-7.1" y="103.9" z="0" />
      <position x="-55.9" y="97.8" z="0" />
      <position x="-72" y="86" z="0" />
      <position x="-90.9" y="88.4" z="0" />
      <position x="-122.2" y="127.4" z="0" />
      <position x="-142.2" y="152.4" z="0" />
      <position x="-156" y="153.1" z="0" />
      <position x="-193.7" y="120.3" z="0" />
      <position x="-219.8" y="78.5" z="0" />
      <position x="-224.3" y="28.8" z="0" />
      <position x="-224.4" y="23.8" z="0" />
      <position x="-213.8" y="14.5" z="0" />
      <position x="-163.8" y="12.2" z="0" />
      <position x="-130.8" y="10.7" z="0" />
      <position x="-108.4" y="6.3" z="0" />
      <position x="-58.4" y="4.2" z="0" />
      <position x="-30.4" y="3" z="0" />
      <position x="-18.8" y="11.4" z="0" />
      <position x="-9.2" y="20" z="0" />
      <position x="-0.3" y="31.1" z="0" />
      <position x="2.1" y="81.1" z="0" />
      <position x="2.7" y="94.1" z="0" />
      <position x="-7.2" y="103.9" z="0" />
      <position x="-56" y="97.7" z="0" />
      <position x="-61.9" y="93.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="141.1" y="-13.9" z="0" yaw="175.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="109.2" y="55" z="0" yaw="116" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-18.1" y="104.5" z="0" yaw="177.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-104" y="104.8" z="0" yaw="128.7" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-174.4" y="137.7" z="0" yaw="-139.3" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-224.1" y="38.8" z="0" yaw="-92.2" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_7" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-145.8" y="11.4" z="0" yaw="-2.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_8" type="DynamicObjectCrossing">
        <trigger_point x="0.2" y="41.1" z="0" yaw="87.3" />
      </scenario>
    </scenarios>
  </route>
</routes>
